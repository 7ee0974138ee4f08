# yaml-language-server: $schema=../config/schema.json
# pip install doubleml
# snakemake --cores 2 --configfile examples/against_doubleml.yaml balance
scenarios:
  against_doubleml:
    description: DoubleML beside the balancing schemes, on Kang and Schafer's design.
    extends: kang_schafer
    methods:
      doubleml: examples.doubleml_method:irm
    replications: 50
    chunk_size: 25
    runtime: 10
    mem_mb: 2000
