"""LoRA tuning of the decoder and the vision-language model."""
