_target_: ferlab.backbones.TimmTrunk
name: vgg16_bn  # or another convolutional timm model, such as resnet18 with layer=layer2
layer: features.29  # the last module kept: conv4_2's ReLU
side: 224  # faces are resized to this, which gives the paper's 512x28x28 map
pretrained: false  # true downloads timm's weights
weights: null  # a state dict or .safetensors file of the whole model to start from instead
