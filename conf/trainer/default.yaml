# Arguments of Lightning's Trainer. Those not listed here can be set just the same.
accelerator: auto
devices: 1
precision: auto  # bf16-mixed where the hardware has it, else 32-true
max_steps: null
max_epochs: null
