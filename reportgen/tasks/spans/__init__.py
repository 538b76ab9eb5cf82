"""Entities in text, as tags or as offsets. It imports only what another package may."""
