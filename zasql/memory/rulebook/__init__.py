"""The rulebook: a team's rules, definitions, descriptions and approved queries, as YAML."""
