"""The vision-language model: its export, parity and tuning."""
