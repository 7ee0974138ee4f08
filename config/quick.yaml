# yaml-language-server: $schema=schema.json
# Both studies in seconds, laid over config.yaml. The output goes to results/quick/.
audit:
  runs: 400
  tries: 120
  thorough: false

scenarios:
  rff:
    replications: 10
    penalty: [0, 0.01, 0.1]
    keep_data: false
  linear:
    n: 2000
    replications: 5
    test_size: 2000
    pilot_replications: 3
    epsilon: [0.1, 1, 10, 100, 1000]
    learners: [dp2erm/entropy, composition/entropy, orthogonal, nonprivate/entropy]
