"""The total rewards in the slides of García, Morales and Muñoz de Cote, by target and method."""

SST_METHODS = ("none", "qtl-bayes", "all", "simple", "lazaric", "all+sst", "simple+sst", "lazaric+sst")


def sst_column(*totals: float) -> dict[str, float]:
    return dict(zip(SST_METHODS, totals, strict=True))


TOTAL_REWARDS = {
    "cart-pole-0.25": sst_column(216.00, 267.56, 42.10, 296.41, 336.70, 200.58, 344.99, 346.35),
    "cart-pole-0.8": {"none": 228.47, "qtl-bayes": 272.91},
    "cart-pole-1.0": sst_column(206.10, 236.43, 48.16, 342.51, 359.73, 217.43, 380.94, 383.37),
    "cart-pole-1.5": sst_column(218.63, 602.55, 100.25, 541.38, 560.69, 256.90, 641.18, 613.58),
    "cart-pole-2.0": sst_column(204.42, 539.79, 88.46, 564.21, 605.71, 237.00, 613.44, 616.58)
    | {"hyperparameters": 240.98, "qtl:0.9": 527.65, "policy": 150.64},
    "mountain-car-0.5": sst_column(26.39, 51.21, 17.56, 45.81, 46.78, 50.57, 51.34, 54.70),
    "mountain-car-1.5": sst_column(173.72, 222.60, 52.90, 186.32, 191.28, 232.47, 249.45, 289.75),
    "mountain-car-3": sst_column(265.48, 206.60, 64.05, 202.70, 223.68, 252.73, 268.78, 276.39),
    "rotorcraft-helicopter": {"none": 1890.4, "qtl-bayes": 2225.4},
}
