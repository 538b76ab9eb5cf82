"""Binary and multi-class classification."""
