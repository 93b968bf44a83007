"""Vision to Verified Knowledge (Hussain and Javed): labelled photos and facts become questions and answers."""
