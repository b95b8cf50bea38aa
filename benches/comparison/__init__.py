"""The comparison with peers: what to run (`workloads`), how (`runner`) and the `report`."""
