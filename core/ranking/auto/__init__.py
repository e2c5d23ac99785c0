"""The default method: a blend of an additive model, nets and boosted trees."""
