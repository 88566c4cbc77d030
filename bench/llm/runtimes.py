"""How each runtime continues a text greedily. Each imports its package only when it is chosen."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


class Speaker(ABC):
    """Making one does the imports, which are not measured."""

    tokens: list[int]  # that the model has run on
    choice: int  # its likeliest next token

    @abstractmethod
    def open(self, path: str) -> None: ...

    @abstractmethod
    def run(self, tokens: Sequence[int]) -> int:
        """Runs on tokens that follow `self.tokens`, and gives the likeliest next one."""

    def restart(self) -> None:
        self.tokens = []

    def prefill(self, tokens: Sequence[int]) -> None:
        self.choice = self.run(tokens)
        self.tokens += tokens

    def decode(self, count: int) -> None:
        for _ in range(count):
            self.prefill([self.choice])


class Wick(Speaker):
    def __init__(self, threads: int) -> None:
        import wick

        self.wick, self.threads = wick, threads

    def open(self, path: str) -> None:
        model = self.wick.load(path, threads=self.threads)
        self.llm = self.wick.LLM(model, threads=self.threads, speculate=False)  # as the peers

    def restart(self) -> None:
        super().restart()
        self.llm.generate([0, 0], max_tokens=1).read()  # or else the last round would be reused

    def continue_with(self, tokens: Sequence[int], count: int) -> list[int]:
        answer = self.llm.generate([*self.tokens, *tokens], max_tokens=count, ignore_end=True)
        answer.read()
        if answer.reused_tokens != len(self.tokens):
            raise RuntimeError(f"{answer.reused_tokens} tokens were reused")
        return answer.tokens

    def run(self, tokens: Sequence[int]) -> int:
        return self.continue_with(tokens, 1)[0]

    def decode(self, count: int) -> None:
        *made, self.choice = self.choice, *self.continue_with([self.choice], count)
        self.tokens += made


class ExecuTorch(Speaker):
    def __init__(self, threads: int) -> None:
        import torch
        from executorch.extension.pybindings import portable_lib

        # isort: split
        # These register kernels, with the library above.
        from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401
        from executorch.kernels import quantized  # noqa: F401

        torch.set_num_threads(1)  # PyTorch's own pool would spin beside ExecuTorch's
        portable_lib._unsafe_reset_threadpool(threads)
        self.load, self.tensor = portable_lib._load_for_executorch, torch.tensor

    def open(self, path: str) -> None:
        self.module = self.load(path)

    def logits(self, tokens: Sequence[int], position: int) -> Any:
        return self.module.forward([self.tensor([tokens]), self.tensor([position])])[0].numpy()

    def run(self, tokens: Sequence[int]) -> int:
        return int(self.logits(tokens, len(self.tokens)).argmax())


class LlamaCpp(Speaker):
    """With flash attention, and otherwise its defaults, such as a cache of float16."""

    def __init__(self, threads: int) -> None:
        import llama_cpp

        llama_cpp.llama_backend_init()
        self.api, self.threads = llama_cpp, threads

    def open(self, path: str) -> None:
        api = self.api
        model = api.llama_model_load_from_file(path.encode(), api.llama_model_default_params())
        params = api.llama_context_default_params()
        params.n_ctx = api.llama_model_n_ctx_train(model)
        params.n_threads = params.n_threads_batch = self.threads
        params.flash_attn_type = api.LLAMA_FLASH_ATTN_TYPE_ENABLED
        self.context = api.llama_init_from_model(model, params)
        self.vocabulary = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))

    def restart(self) -> None:
        super().restart()
        self.api.llama_memory_clear(self.api.llama_get_memory(self.context), False)

    def run(self, tokens: Sequence[int]) -> int:
        api = self.api
        ids = (api.llama_token * len(tokens))(*tokens)
        if status := api.llama_decode(self.context, api.llama_batch_get_one(ids, len(ids))):
            raise RuntimeError(f"llama_decode gave {status}")
        logits = api.llama_get_logits_ith(self.context, -1)
        return int(np.ctypeslib.as_array(logits, (self.vocabulary,)).argmax())


WICK, EXECUTORCH, LLAMA_CPP = "Wick", "ExecuTorch", "llama.cpp"
RUNTIMES: dict[str, Callable[[int], Speaker]] = {
    WICK: Wick,
    EXECUTORCH: ExecuTorch,
    LLAMA_CPP: LlamaCpp,
}
