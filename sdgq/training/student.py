"""TRL's trainers on a dataset's rows: supervised fine-tuning, and then DPO if there are preference rows."""

import logging
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import datasets
import peft
import torch
import transformers
import trl

from sdgq.errors import InputError, counted
from sdgq.records import Columns
from sdgq.teachers.llama.hardware import physical_cores
from sdgq.training import checkpoints, hardware, null_space, replay
from sdgq.training.batches import Example, batches, loss, packed
from sdgq.training.examples import Chats
from sdgq.training.recipe import Lessons, Recipe
from sdgq.training.rows import TrainingRows

log = logging.getLogger(__name__)

_LONGEST_EXAMPLE, _PAIRS_A_STEP = 8192, 4
_FEWEST_GENERAL = 64
"""Fewer would not show the directions that general prompts take."""
_LORA_RATE, _DPO_RATE = 10, 0.5
"""Times the recipe's learning rate."""


@contextmanager
def _borrowed_settings() -> Iterator[None]:
    """They are the whole process's, which may be a user's notebook."""
    logs, threads = transformers.logging, torch.get_num_threads()
    verbosity, has_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    torch.set_num_threads(min(threads, physical_cores()))
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        torch.set_num_threads(threads)
        if has_bars:
            logs.enable_progress_bar()


class _SFTTrainer(trl.SFTTrainer):  # type: ignore[misc]
    replay_weight: float

    def compute_loss(self, model: Any, inputs: Any, *unused: Any, **others: Any) -> Any:
        return loss(model, inputs, self.replay_weight)


class Student:
    """Making one loads no weights, and raises if the rows or the memory do not suit the base."""

    @_borrowed_settings()
    def __init__(self, base: str, rows: TrainingRows, recipe: Recipe, seed: int) -> None:
        self.base, self.rows, self.recipe, self.seed = base, rows, recipe, seed
        self.config = transformers.AutoConfig.from_pretrained(base)
        self.chats = Chats(transformers.AutoTokenizer.from_pretrained(base), rows.system_prompt)
        self.context = min(self.config.max_position_embeddings, _LONGEST_EXAMPLE)
        self.lessons = Lessons(rows, self.chats, self.context)
        if too_long := self.lessons.too_long:
            problem = f"{counted(too_long, 'answer')} would end past the {self.context} tokens that it is trained on"
            if not self.lessons.longest:
                raise InputError.at(base, f"{problem}, which is all of them. Make shorter rows.")
            log.warning("%s: %s, and will be left out.", base, problem)
        longest = self.lessons.longest
        tokens = longest + max(recipe.batch_tokens, longest if rows.preferences else 0)
        self.setup = hardware.choose(base, self.config, tokens, recipe, hardware.best_device())

    @_borrowed_settings()
    def train(self, work: Path) -> Path:
        """The folder of merged weights. `work` keeps what is done, and a second call goes on from there."""
        weights = self._stage(self.base, work / "sft", self._sft)
        return self._stage(str(weights), work / "dpo", self._dpo) if self.rows.preferences else weights

    def _stage(self, start: str, folder: Path, make: Callable[[Any, Path], Any]) -> Path:
        weights, draft = folder / "weights", folder / "draft"
        if weights.exists():
            return weights
        folder.mkdir(parents=True, exist_ok=True)
        model = transformers.AutoModelForCausalLM.from_pretrained(start, dtype=self.setup.dtype)
        trainer = make(model.to(self.setup.device.name), folder)
        trainer.args._n_gpu = 1  # On several, a step would be several batches, and another recipe.
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.add_callback(checkpoints.Saves())
        trainer.train(resume_from_checkpoint=checkpoints.latest(folder))
        model = trainer.model.merge_and_unload() if isinstance(trainer.model, peft.PeftModel) else trainer.model
        model.config.use_cache = True
        model.save_pretrained(draft)
        self.chats.tokenizer.save_pretrained(draft)
        draft.rename(weights)
        for checkpoint in folder.glob("checkpoint-*"):
            shutil.rmtree(checkpoint)
        return weights

    def _sft(self, model: Any, folder: Path) -> Any:
        recipe, is_lora = self.recipe, self.setup.is_lora
        has_bf16 = self.setup.device.has_bf16
        with torch.autocast(model.device.type, torch.bfloat16, has_bf16):
            general, layers = self._general(model, folder / "replay.pt"), hardware.trained_layers(model, recipe)
            projectors = null_space.projectors(model, layers, general, torch.bfloat16 if has_bf16 else torch.float32)
        steps = list(batches(self.lessons.examples(recipe, general, self.seed), recipe.batch_tokens))
        model.requires_grad_(False)
        for layer in layers.values():
            layer.weight.requires_grad_(True)
        config = trl.SFTConfig(
            **self._settings(folder),
            learning_rate=self._learning_rate(model) * (_LORA_RATE if is_lora else 1),
            train_sampling_strategy="sequential",
            remove_unused_columns=False,
            dataset_kwargs={"skip_prepare_dataset": True},
        )
        trainer = _SFTTrainer(
            model,
            config,
            data_collator=lambda drawn: packed(steps[drawn[0]["step"]]),
            train_dataset=datasets.Dataset.from_dict({"step": range(len(steps))}),
            processing_class=self.chats.tokenizer,
            callbacks=[checkpoints.Progress("Training")],
            peft_config=self._lora() if is_lora else None,
        )
        trainer.replay_weight = recipe.replay_weight
        trainer.add_callback(self._projection(model, projectors))
        return trainer

    def _projection(self, model: Any, projectors: dict[str, null_space.Projector]) -> null_space.Projection:
        """Of an adapter's two matrices, the first meets the input. It starts at random, so it starts projected."""
        weights = {}
        for name, project in projectors.items():
            layer = model.base_model.layers.get_submodule(name)
            weight = layer.lora_A["default"].weight if self.setup.is_lora else layer.weight
            if self.setup.is_lora:
                weight.data = project(weight.data)
            weights[weight] = project, self.recipe.attention_rate if ".self_attn." in name else 1.0
        return null_space.Projection(weights)

    def _general(self, model: Any, file: Path) -> list[Example]:
        """They are kept, since a resumed training must get the same batches."""
        if not file.exists():
            wanted = max(round(self.recipe.replay * self.lessons.count(self.recipe)), _FEWEST_GENERAL)
            answered = list(map(tuple, replay.examples(model, self.chats, wanted)))
            torch.save(answered, file.with_suffix(".draft"))
            file.with_suffix(".draft").rename(file)
        return [Example(*one) for one in torch.load(file)]

    def _dpo(self, model: Any, folder: Path) -> Any:
        """With LoRA, the model without its adapter is the reference, and takes no more memory."""
        pairs = [{name: row[name] for name in ("prompt", "chosen", "rejected")} for row in self.rows.preferences]
        config = trl.DPOConfig(
            **self._settings(folder),
            learning_rate=self._learning_rate(model) * _DPO_RATE,
            gradient_accumulation_steps=_PAIRS_A_STEP,
            max_length=self.context,
            pad_to_multiple_of=None,
        )
        return trl.DPOTrainer(
            model,
            args=config,
            train_dataset=datasets.Dataset.from_list(pairs),
            processing_class=self.chats.tokenizer,
            callbacks=[checkpoints.Progress("Training on preferences")],
            peft_config=self._lora(),
        )

    def _learning_rate(self, model: Any) -> float:
        layers = hardware.trained_layers(model, self.recipe).values()
        spread = statistics.fmean(layer.weight.std().item() for layer in layers)
        return self.recipe.learning_rate(spread, self.config.hidden_size)

    def _lora(self) -> peft.LoraConfig:
        rank, layers = self.recipe.lora_rank, "|".join(map(str, self.recipe.top_layers(self.config.num_hidden_layers)))
        matrices = rf".*\.layers\.({layers})\..*_proj"
        return peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=matrices, task_type="CAUSAL_LM")

    def _settings(self, folder: Path) -> Columns:
        return {
            "output_dir": str(folder),
            "num_train_epochs": 1,
            "per_device_train_batch_size": 1,
            "warmup_steps": self.recipe.warmup_steps,
            "seed": self.seed,
            "use_cpu": self.setup.device.name == "cpu",
            "bf16": self.setup.device.has_bf16,
            "activation_checkpointing": self.setup.recomputes,
            "save_strategy": "no",
            "save_total_limit": 1,
            "report_to": "none",
            "disable_tqdm": True,
            "dataloader_pin_memory": False,
        }
