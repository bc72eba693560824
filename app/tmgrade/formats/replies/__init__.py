"""Taking a model's answer out of a provider's reply, its reasoning and its prose."""
