"""The journal in the app. It is loaded on first use."""
