"""SimGraph: a real-time recommender for microblogging networks."""
