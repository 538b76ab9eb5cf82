"""Making report.html from the files in `templates`."""
