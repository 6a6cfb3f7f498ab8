"""Starting a program under the runtime, on the host or in the guest."""
