"""The full-screen app. It shows what the core gives, and decides nothing about an answer."""
