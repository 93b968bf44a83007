"""The rules that stand between the models and the reader."""
