"""The English grammar that holds a model which fails its trial to the source's own words."""
