"""One model per problem, all built on `base.Model`."""
