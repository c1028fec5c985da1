"""Every user's `simgraph` feed: from an engine, and from nothing."""

import slow


def slow_feeds(facts, edges, now, lifetime):
    """{(user, post): score}, with each rule of the filter spelt out."""
    feeds, suspended = {}, facts["suspended"]
    edges = {pair: score for pair, score in edges.items() if suspended.isdisjoint(pair)}
    for post, (at, _, hidden, author, _, group, awaited) in facts["posts"].items():
        sharers = {user for user, shared in facts["retweets"] | facts["likes"] if shared == post} - suspended
        if not sharers or now - at >= lifetime or hidden or group or facts["users"].get(author):
            continue
        if author in suspended or post in facts["sensitive"]:
            continue
        has_restricted_authors = facts["traits"] >= {"restricted_account", "known_author"}
        if awaited and ("restricted_post" in facts["traits"] or (has_restricted_authors and not author)):
            continue
        for user, score in slow.exact_scores(edges, sharers).items():
            is_barred = (
                user in (*sharers, author)
                or (user, post)
                in facts["seen"]
                | facts["show_less"]
                | facts["clicks"]
                | facts["bookmarks"]
                | facts["show_more"]
                or (
                    (post in facts["for_followers"] or author in facts["undiscoverable"])
                    and (user, author) not in facts["follows"]
                )
                or (user, author) in facts["blocks"] | facts["mutes"]
                or (author, user) in facts["blocks"]
            )
            if score > 1e-13 and not is_barred:
                feeds[user, post] = score
    return feeds


def feeds_of(engine, users):
    readers = {user: engine.filter_for(engine.user_number(user)) for user in users}
    return {
        (user, item["post"]): item["score"]
        for user, reader in readers.items()
        for item in engine.page(reader, "simgraph", 100)
        if item["score"] > 1e-13
    }
