_target_: ferlab.backbones.Timm
name: ???  # such as resnet18 or convnext_atto.d2_in1k
pretrained: false  # true downloads timm's weights
weights: null  # a state dict or .safetensors file to start from instead
