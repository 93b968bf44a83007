"""Setting a laptop up, and finding what is wrong with one."""
