// Each model in plain words: what it does, and why it chose a post.
const MODELS = {
  feed: [
    "Weighs many signals together: whom the user follows, who has the same taste, what the post says, and how fresh it is.",
    "The feed weighed what speaks for and against this post",
  ],
  simgraph: [
    "The paper's method. Each share is passed on to users with a similar taste, and from them to others.",
    "Shares of this post reached the user through people with a similar taste",
  ],
  cf: [
    "Collaborative filtering. A post scores more the more its sharers have in common with the user.",
    "People who have shared the same posts as the user shared this one",
  ],
  bayes: [
    "Estimates the chance that a post reaches the user along a chain of follows.",
    "This post is likely to reach the user through accounts that they follow",
  ],
  graphjet: [
    "Twitter's random walk: from the user's recent shares to their other sharers, and on to what those shared.",
    "People who lately shared the same posts as the user went on to this one",
  ],
  trending: ["What is being shared most right now. It is the same for everyone.", "This post is being shared widely"],
  following: [
    "The plain timeline: what followed accounts wrote or retweeted, newest first.",
    "An account that the user follows wrote or retweeted this post",
  ],
  affinity: [
    "Recent posts by authors whom the user follows or often shares, and posts that are being shared.",
    "This post scored by the user's tie to its author, its age and its recent shares",
  ],
  stan: [
    "Finds people whose latest shares are like the user's latest, and offers what they shared next.",
    "People whose latest shares are like the user's shared this post too",
  ],
};

export const whatItDoes = (model) => MODELS[model][0];
export const whyItChose = (model) => MODELS[model][1];
