"""Hand reading: the range of each seat in a heads-up round, by Bayes' rule over its recent moves."""
