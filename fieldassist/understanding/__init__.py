"""From a question's words to what is asked, and about what."""
