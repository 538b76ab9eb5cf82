"""Pages that are made from histories: a project's, which is also a history's index, and a site of several projects."""
