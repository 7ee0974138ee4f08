# For --software-deployment-method conda. Jobs run the Python that planned them, because its
# libraries' versions are in their hashes, so their shell needs only `tee`.
channels: [conda-forge, nodefaults]
dependencies: [coreutils]
