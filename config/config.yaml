# yaml-language-server: $schema=schema.json
# The full study. README.md in this folder lists every key.
seed: 0

scenarios:
  # ---- Covariate against regressor balancing. Each varies one thing from rff. ----
  rff:
    description: The first paper's design.
    study: balance
    design: rff
    n: 1200
    replications: 100
    scheme: [covariate, covariate_normalized, regressor]
    penalty: [0, 0.01, 0.1, cv]
    keep_data: true
  rff_shifted:
    description: The same, with the effect centred on 1.
    extends: rff
    effect_shift: 1
  rff_crossfit:
    description: Five-fold cross-fitting.
    extends: rff
    folds: 5
    penalty: [0, 0.01, 0.1]
    keep_data: false
  rff_losses:
    description: The non-negative losses.
    extends: rff_crossfit
    folds: 1
    loss: [entropy, calibrated, power]
  rff_att:
    description: The effect on the treated, for which the schemes coincide.
    extends: rff_crossfit
    folds: 1
    estimand: att
  rff_homogeneous:
    description: An effect of 1 for everyone.
    extends: rff_crossfit
    folds: 1
    effect_shift: 1
    heterogeneity: 0
  rff_wrong_basis:
    description: A quadratic basis, which misses the truth.
    extends: rff_crossfit
    folds: 1
    basis: polynomial
  rff_weak_overlap:
    description: Four times the confounding.
    extends: rff_crossfit
    folds: 1
    confounding: 4
    loss: [squared, entropy]
  rff_path:
    description: A dense path of penalties.
    study: balance
    design: rff
    n: 1200
    effect_shift: [0, 1]
    penalty: [0, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1]
    estimator: [rw, arw]
    population: false
  rff_heterogeneity:
    description: From a constant effect to four times the variation of rff.
    extends: rff_path
    effect_shift: 0
    heterogeneity: [0, 0.5, 1, 2, 4]
    penalty: [0, 0.01, 0.1]
  rff_size:
    description: From 300 to 19,200 records.
    extends: rff_heterogeneity
    heterogeneity: 1
    n: [300, 600, 1200, 2400, 4800, 9600, 19200]
  rff_draws:
    description: Twenty draws of the design's features and coefficients.
    extends: rff_heterogeneity
    heterogeneity: 1
    design_seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
  rff_shifted_draws:
    description: The same twenty draws, with the effect centred on 1.
    extends: rff_draws
    effect_shift: 1
  ihdp:
    description: IHDP's covariates and treatments, with simulated outcomes.
    study: balance
    design: ihdp
    estimand: [ate, att]
    standardize: true
    population: false
  kang_schafer:
    description: Kang and Schafer's design with an effect of 10, written as formulas.
    study: balance
    design: formula
    n: 1000
    covariates:
      z1: normal(0, 1)
      z2: normal(0, 1)
      z3: normal(0, 1)
      z4: normal(0, 1)
    observed:
      x1: exp(z1 / 2)
      x2: z2 / (1 + exp(z1)) + 10
      x3: (z1 * z3 / 25 + 0.6) ** 3
      x4: (z2 + z4 + 20) ** 2
    propensity: expit(-z1 + 0.5 * z2 - 0.25 * z3 - 0.1 * z4)
    baseline: 210 + 27.4 * z1 + 13.7 * (z2 + z3 + z4)
    effect: 10
    standardize: true

  # ---- DP-2ERM against composition. ----
  linear:
    description: A contrast that is linear in four of ten covariates.
    study: privacy
    design: linear
    n: [400, 10000]
    norm: 2.2
    learners:
      - dp2erm/uniform
      - dp2erm/ipw
      - dp2erm/entropy
      - dp2erm/quadratic
      - dp2erm/mmd
      - dp2erm_convexity/entropy
      - dp2erm_huber/quadratic
      - composition/entropy
      - stagewise
      - per_arm
      - orthogonal
      - nonprivate/uniform
      - nonprivate/ipw
      - nonprivate/entropy
      - nonprivate/quadratic
      - nonprivate/mmd
  tree:
    description: A contrast made of steps.
    extends: linear
    design: tree
    mmd_up_to: 400
  smooth:
    description: A smooth contrast with an interaction.
    extends: tree
    design: smooth
  twins:
    description: One-year survival of the heavier or the lighter twin.
    extends: tree
    design: twins
    norm: 2
    keep_data: true
    covariate_bounds:
      dtotord: [1, 20]
      cigar: [0, 80]
      drink: [0, 30]
      wtgain: [0, 100]
      gestat: [17, 47]
      dmage: [10, 50]
      dmeduc: [0, 17]
      mpcb: [0, 9]
      nprevist: [0, 50]
      adequacy: [1, 3]
  twins_simulated:
    description: The twins' covariates, with simulated outcomes and a linear contrast.
    extends: twins
    design: twins_simulated
  linear_size:
    description: From 1,000 to 100,000 records at ε = 1.
    extends: linear
    n: [1000, 3000, 10000, 30000, 100000]
    epsilon: 1
    replications: 20
    learners: [dp2erm/entropy, composition/entropy, stagewise, per_arm, orthogonal]
  linear_penalty:
    description: Balance traded against noise at ε = 3.
    extends: linear_size
    n: 10000
    epsilon: 3
    mechanism: gamma
    learners: [dp2erm/ipw, dp2erm/entropy, dp2erm/quadratic]
    settings:
      penalty: [1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1]
      cap: 2
      mix: 0.5
  registry:
    description: Skewed, correlated covariates in their own units, and a quarter treated.
    study: privacy
    design: formula
    n: 10000
    replications: 50
    covariates:
      age: 18 + 72 * beta(4, 3)
      bmi: lognormal(3.3, 0.18)
      visits: floor(exponential(4))
      cost: lognormal(7.5, 0.9)
      smoker: bernoulli(0.2)
    correlation: 0.35
    propensity: expit(-1.3 + 0.03 * (age - 59) + 0.1 * (visits - 3.5) - 0.5 * smoker)
    baseline: 70 - 0.3 * (age - 59) - 0.02 * (bmi - 25) ** 2 - 2 * log(cost / 1800) - 4 * smoker
    effect: 1 + 0.35 * (age - 59) - 0.9 * (bmi - 27.5) + 5 * smoker
    noise: 6 - gamma(2, 3)
    covariate_bounds:
      age: [18, 100]
      bmi: [10, 70]
      visits: [0, 50]
      cost: [0, 50000]
      smoker: [0, 1]
    outcome_bounds: [0, 100]
    epsilon: [0.01, 0.0316, 0.1, 0.316, 1, 3.16, 10, 31.6, 100]
    learners: [dp2erm_huber/entropy, per_arm, orthogonal, nonprivate/entropy]
    tune: [false, true]
