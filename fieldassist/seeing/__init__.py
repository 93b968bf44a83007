"""Visual questions: what the vision-language model sees in a photo, checked before it is shown."""
