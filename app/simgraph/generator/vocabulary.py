"""The words of invented posts and handles."""

from typing import NamedTuple


class Topic(NamedTuple):
    tags: list[str]
    things: list[str]  # plural nouns
    doings: list[str]  # gerunds
    tips: list[str]  # imperatives


def _listed(phrases: str) -> list[str]:
    return phrases.split(", ")


def _topic(*lists: str) -> Topic:
    return Topic(*map(_listed, lists))


TOPICS = (
    _topic(
        "astronomy, stargazing, astrophoto, nightsky",
        "lunar eclipses, star charts, meteor showers, telescope mirrors, globular clusters, "
        "Saturn's rings, comet tails, dark-sky parks",
        "photographing the Milky Way, aligning a telescope, counting meteors, sketching lunar craters",
        "give your eyes half an hour in the dark, start with binoculars, wait for the new moon",
    ),
    _topic(
        "baking, sourdough, bread, pastry",
        "sourdough starters, rye loaves, croissants, cinnamon buns, baking stones, bread flours, "
        "pie crusts, proofing baskets",
        "kneading dough, folding butter into pastry, shaping baguettes, feeding a starter",
        "weigh the flour, let the dough rise overnight, put steam in the oven",
    ),
    _topic(
        "cycling, bikelife, gravel, bikepacking",
        "gravel bikes, tubeless tyres, mountain passes, disc brakes, steel frames, bike lanes, "
        "saddle bags, cargo bikes",
        "truing a wheel, cycling to work, climbing hills on a bike, adjusting a derailleur",
        "oil the chain, carry a spare tube, shift down before the climb",
    ),
    _topic(
        "gardening, allotment, seeds, compost",
        "heirloom tomatoes, compost heaps, raised beds, tulip bulbs, runner beans, cold frames, "
        "herb gardens, apple trees",
        "pruning roses, sowing seeds, weeding the allotment, repotting seedlings",
        "water the roots and not the leaves, mulch before the frost, feed the soil first",
    ),
    _topic(
        "programming, databases, opensource, devlife",
        "query planners, graph databases, type checkers, flaky tests, code reviews, memory leaks, "
        "compiler errors, database indexes",
        "debugging a deadlock, refactoring old code, profiling slow queries, writing unit tests",
        "read the stack trace, measure before you optimise, keep each commit small",
    ),
    _topic(
        "jazz, vinyl, livemusic, musicians",
        "bass lines, saxophone solos, vinyl pressings, chord voicings, jam sessions, piano trios, "
        "drum brushes, big bands",
        "transcribing solos, practising scales, digging for records, rehearsing with the band",
        "play with a metronome, learn the melody by ear, leave room between the notes",
    ),
    _topic(
        "football, matchday, tactics, grassroots",
        "penalty shoot-outs, offside calls, corner kicks, derby matches, youth academies, "
        "transfer rumours, cup finals, wing backs",
        "coaching the junior team, practising free kicks, travelling to away matches, keeping goal",
        "watch the players without the ball, keep the back line tight, pass early and move",
    ),
    _topic(
        "birding, wildlife, birdsong, migration",
        "barn owls, kingfishers, nest boxes, migrating geese, reed warblers, bird feeders, wading birds, "
        "starling flocks",
        "counting seabirds, recording birdsong, waiting in the bird hide, ringing swallows",
        "be at the marsh by dawn, learn the calls first, keep well away from the nest",
    ),
    _topic(
        "books, amreading, amwriting, libraries",
        "short stories, mystery novels, public libraries, poetry collections, first chapters, book clubs, "
        "unreliable narrators, plot twists",
        "drafting a novel, rereading the classics, editing a manuscript, browsing old bookshops",
        "read the dialogue aloud, cut the first chapter, always carry a paperback",
    ),
    _topic(
        "film, cinema, filmmaking, shortfilm",
        "silent films, long takes, film scores, opening credits, documentaries, independent cinemas, "
        "practical effects, film festivals",
        "editing a short film, storyboarding a scene, restoring old reels, scouting film locations",
        "record the sound properly, light the faces first, see it on a big screen",
    ),
    _topic(
        "energy, solar, climate, renewables",
        "solar panels, heat pumps, wind farms, home batteries, power grids, smart meters, tidal turbines, "
        "electricity tariffs",
        "insulating the loft, logging solar output, modelling grid demand, comparing energy bills",
        "seal the draughts first, charge when the wind blows, lower the flow temperature",
    ),
    _topic(
        "chess, boardgames, endgames, puzzles",
        "rook endgames, opening gambits, knight forks, chess clocks, blitz tournaments, pawn structures, "
        "mating nets, queen sacrifices",
        "solving chess puzzles, analysing lost games, memorising openings, playing blitz",
        "castle early, look at every check and capture, study the endgame first",
    ),
    _topic(
        "hiking, trails, mountains, camping",
        "ridge walks, mountain huts, walking boots, contour maps, coastal paths, ultralight tents, "
        "alpine lakes, camping stoves",
        "hiking above the tree line, pitching a tent in the rain, navigating by compass, repairing footpaths",
        "pack dry socks, turn back when the cloud drops, set off before sunrise",
    ),
    _topic(
        "coffee, espresso, roasting, barista",
        "espresso machines, burr grinders, light roasts, pour-over filters, coffee cherries, flat whites, "
        "moka pots, decaf beans",
        "roasting coffee, dialling in espresso, steaming milk, tasting new beans",
        "grind just before you brew, use softer water, let the roast rest for a week",
    ),
    _topic(
        "trains, transit, railways, urbanism",
        "night trains, tram lines, railway timetables, station clocks, bus lanes, metro maps, "
        "signal boxes, branch lines",
        "riding the sleeper train, mapping bus routes, planning a rail trip, restoring a locomotive",
        "leave time for the connection, book the lower berth, take the slow train",
    ),
    _topic(
        "woodworking, handtools, joinery, makers",
        "dovetail joints, hand planes, oak boards, workbenches, wood finishes, carving knives, pull saws, "
        "walnut veneers",
        "sharpening chisels, turning a bowl, sanding a tabletop, building a bookcase",
        "cut with the grain, let the timber dry, test the finish on an offcut",
    ),
)

TEMPLATES = (
    "Spent {number} hours {doing} and I regret nothing.",
    "{number} things I wish I had known about {thing}, in one thread.",
    "Unpopular opinion: {thing} are more interesting than {other}.",
    "After {number} years of {doing}, my only advice is to {tip}.",
    "Can anyone recommend a good introduction to {thing}?",
    "I came for the {thing} and stayed for the {other}.",
    "Note to self: {tip}.",
    "New on the blog: what {doing} taught me about {thing}.",
    "{thing} deserve far more attention than they get.",
    "Day {number} of {doing}, and it is starting to make sense.",
    "Tonight's meetup is all about {thing}, with a detour into {other}.",
    "Why did nobody tell me that {doing} could be this much fun?",
    "I have changed my mind about {thing}.",
    "Quick poll: {thing} or {other}?",
    "The best tip I got this year was to {tip}.",
    "Just read a wonderful long piece on the history of {thing}.",
    "My weekend plan: {doing}, then reading up on {thing}.",
    "We argued about {thing} for {number} hours and settled nothing.",
    "If you are new to all this, {tip}. The {thing} can wait.",
    "{doing} is the best part of my week.",
    "Giving a short talk on {thing} next month. What should I cover?",
    "Went looking for notes on {thing} and found {number} pages on {other}.",
    "Still thinking about those {thing}.",
    "A beginner asked me about {thing} today and I talked for an hour.",
)

ENDINGS = _listed(
    "More soon., Thoughts welcome., Photos to follow., Tell me I am not alone., Pass it on., "
    "That is all., Ask me anything., What a week., Details in the replies., You heard it here first."
)
HANDLE_STARTS = _listed(
    "mossy, quiet, wobbly, velvet, paper, copper, foggy, tiny, sleepy, brisk, woolly, salty, hollow, "
    "dappled, electric, frosty, gentle, humming, inky, jolly, knitted, lunar, marbled, nimble, orbital, "
    "pickled, quilted, rustling, striped, toasted, upturned, vivid, wandering, zesty, breezy, crooked, "
    "drifting, folded, glowing, polished"
)
HANDLE_ENDS = _listed(
    "kettle, lantern, turnip, pebble, walrus, teapot, compass, acorn, biscuit, cactus, doorknob, easel, "
    "ferry, glacier, hammock, igloo, jigsaw, kazoo, ladder, mitten, noodle, otter, parsnip, quasar, "
    "radish, satchel, thimble, umbrella, volcano, waffle, yoyo, zeppelin, anvil, barnacle, crumpet, "
    "dumpling, envelope, funnel, gazebo, haystack"
)
