"""The workloads of `tools.bench.accelerate`: real layers, cut to a few, with random weights.

Each gives a step, and a function from a size to that step's inputs. Only that size varies.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

DEVICE, DTYPE = ("cuda" if torch.cuda.is_available() else "cpu"), torch.bfloat16


class Workload(NamedTuple):
    """It sees the `earlier` sizes, and is then timed at the `ragged` ones and the `round` one."""

    make: Callable
    earlier: tuple[int, ...]
    ragged: tuple[int, ...]
    round: int
    is_compiled: bool = True


def _random(*shape):
    return torch.randn(*shape, device=DEVICE, dtype=DTYPE)


def _tokens(vocabulary, *shape):
    return torch.randint(vocabulary, shape, device=DEVICE)


def _inference(model, compile, call=lambda model, *inputs: model(*inputs)):
    model = model.to(DEVICE, DTYPE).eval()
    compiled = compile(lambda *inputs: call(model, *inputs))
    return torch.no_grad()(lambda *inputs: [compiled(*inputs)])


def _training(model, compile):
    model = model.to(DEVICE, DTYPE).train()
    loss_of = compile(lambda tokens: model(input_ids=tokens, labels=tokens).loss)

    def step(tokens):
        model.zero_grad()
        loss = loss_of(tokens)
        loss.backward()
        return [loss.detach(), *(p.grad for p in model.parameters() if p.ndim == 2)]

    return step


def gpt2(compile):
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=2, use_cache=False))
    return _training(model, compile), lambda size: [_tokens(50257, 6, size)]


def bert(compile):
    from transformers import BertConfig, BertForMaskedLM

    model = BertForMaskedLM(BertConfig(num_hidden_layers=1, attn_implementation="eager"))
    return _training(model, compile), lambda size: [_tokens(30522, 24, size)]


def qwen2(compile):
    from transformers import Qwen2Config, Qwen2Model

    sizes = {"hidden_size": 1536, "intermediate_size": 8960, "num_attention_heads": 12}
    config = Qwen2Config(
        vocab_size=32000, num_hidden_layers=2, num_key_value_heads=2, use_cache=False, **sizes
    )
    step = _inference(Qwen2Model(config), compile, lambda model, x: model(x).last_hidden_state)
    return step, lambda size: [_tokens(32000, 8, size)]


def llama_training(compile):
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 2048, "intermediate_size": 5632, "num_attention_heads": 32}
    config = LlamaConfig(
        vocab_size=32000, num_hidden_layers=1, num_key_value_heads=4, use_cache=False, **sizes
    )
    return _training(LlamaForCausalLM(config), compile), lambda size: [_tokens(32000, 6, size)]


def vit(compile):
    import timm

    model = timm.create_model("vit_base_patch16_224", depth=2)
    return _inference(model, compile), lambda size: [_random(size, 3, 224, 224)]


def resnet(compile):
    import timm

    model = timm.create_model("resnet18", layers=(1, 1, 1, 1))
    return _inference(model, compile), lambda size: [_random(32, 3, size, size * 3 // 2)]


class _Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        halves = [
            (nn.GroupNorm(32, width), nn.SiLU(), nn.Conv2d(width, width, 3, padding=1))
            for _ in "ab"
        ]
        self.layers = nn.Sequential(*halves[0], *halves[1])

    def forward(self, x):
        return x + self.layers(x)


def vae_decoder(compile):
    model = nn.Sequential(
        _Residual(256), nn.Upsample(scale_factor=2), nn.Conv2d(256, 128, 3, padding=1)
    )
    return _inference(model, compile), lambda size: [_random(4, 256, size, size * 16 // 9)]


class _Speech(nn.Module):
    """A Whisper-like stem, and a Conformer's convolution module."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv1d(80, 512, 3, padding=1), nn.GELU()),
            *(nn.Conv1d(512, 1024, 3, stride=2, padding=1), nn.GELU(), nn.GLU(1)),
            *(nn.Conv1d(512, 512, 31, padding=15, groups=512), nn.BatchNorm1d(512), nn.SiLU()),
        )
        self.norm = nn.LayerNorm(512)

    def forward(self, x):
        x = self.layers(x).transpose(1, 2)
        return x + functional.silu(self.norm(x))


def speech(compile):
    return _inference(_Speech(), compile), lambda size: [_random(32, 80, size)]


def matmul(compile):
    from testdata.matmul import TILING, matmul

    def step(a, b):
        (m, k), n, c = a.shape, len(b), a.new_empty(len(a), len(b))
        programs = torch.cuda.get_device_properties(0).multi_processor_count
        matmul[(programs,)](a, b, c, m, n, k, k, k, n, **TILING | {"BLOCK_N": 128})
        return [c]

    return step, lambda size: [_random(4096, size).half(), _random(4096, size).half()]


def elementwise(compile):
    from testdata.basic import vector_add

    def step(x, y):
        out = torch.empty_like(x)
        vector_add[(-(-len(x) // 1024),)](x, y, out, len(x), BLOCK=1024)
        return [out]

    return step, lambda size: [_random(size).half(), _random(size).half()]


def _with_gradient(function):
    def step(x, *rest):
        x = x.detach().requires_grad_()
        out = function(x * 1, *rest)  # Liger's losses overwrite their input.
        out.backward(torch.ones_like(out))
        return [out.detach(), x.grad]

    return step


def liger_losses(compile):
    from liger_kernel.transformers import LigerCrossEntropyLoss, LigerKLDIVLoss

    entropy, divergence = map(_with_gradient, (LigerCrossEntropyLoss(), LigerKLDIVLoss()))

    def inputs(size):
        return [_random(2048, size), _tokens(size, 2048), _random(2048, size).softmax(-1)]

    return lambda x, labels, target: entropy(x, labels) + divergence(x, target), inputs


def liger_norms(compile):
    from liger_kernel.transformers import functional as liger

    rms = _with_gradient(lambda x, w: liger.liger_rms_norm(x, w, 1e-6))
    layer = _with_gradient(lambda x, w: liger.liger_layer_norm(x, w, w, 1e-6))
    return lambda x, w: rms(x, w) + layer(x, w), lambda size: [_random(16384, size), _random(size)]


_SEQUENCES = (900, 777, 1010, 936), (1000, 861), 1024
WORKLOADS = {
    "GPT-2, training": Workload(gpt2, *_SEQUENCES),
    "Llama, training": Workload(llama_training, *_SEQUENCES),
    "BERT, training": Workload(bert, (300, 377, 410, 328), (340, 365), 384),
    "Qwen2": Workload(qwen2, (900, 777, 1010, 936), (1096, 861), 1024),
    "ViT": Workload(vit, (200, 177, 230, 216), (250, 187), 256),
    "ResNet": Workload(resnet, (380, 333, 410, 360), (400, 350), 384),
    "VAE decoder": Workload(vae_decoder, (120, 101, 150, 126), (135, 113), 144),
    "Speech block": Workload(speech, (2600, 2777, 3100, 2900), (3000, 2861), 3072),
    "Matmul": Workload(matmul, (4040, 4068, 4120, 4000), (4104, 4100), 4096, False),
    "Elementwise, f16": Workload(
        elementwise, (50_000_003, 60_000_007, 2**25), (2**26 + 1, 70_000_001), 2**26, False
    ),
    "Liger losses": Workload(liger_losses, (50265, 32003, 49408), (50257, 30522), 32000, False),
    "Liger norms": Workload(liger_norms, (3000, 2500, 3584), (3080, 2050), 4096, False),
}
