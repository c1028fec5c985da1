"""What posts are about, which of them tell the same story, and the communities that users form."""
