"""Ranking: a list of results for each query, judged as trec_eval judges it. The query is the unit."""
