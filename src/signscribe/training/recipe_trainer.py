"""The trainer for a recipe: its schedule, its checks and its progress display."""

import math
import sys
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from transformers import PrinterCallback, ProgressCallback, TrainerCallback

from signscribe.errors import SignscribeError
from signscribe.processing.examples import read_references
from signscribe.training.muon import Muon
from signscribe.training.recipe import Schedule
from signscribe.training.trainer import SignTrainer

SELECTION_KEY = "eval_selection_score"


class RecipeTrainer(SignTrainer):
    optimizer_cls_and_kwargs: Any

    def __init__(self, schedule: Schedule, kept: tuple[str, ...] = (), **kwargs: Any) -> None:
        """The weights whose names begin with one of `kept` learn at the schedule's `kept_learning_rate`."""
        if (rows := kwargs.get("eval_dataset")) is not None:  # a batch decodes until its longest sentence has ended
            lengths = [len(texts[0]) for texts in read_references(rows, kwargs["processing_class"].target)]
            kwargs["eval_dataset"] = rows.select(np.argsort(lengths, kind="stable"), keep_in_memory=True)
        super().__init__(protocol=schedule.protocol, **kwargs)
        self.schedule, self.kept = schedule, kept
        args = self.args
        adam = {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2), "eps": args.adam_epsilon}
        if schedule.coupled_weight_decay:
            self.optimizer_cls_and_kwargs = (torch.optim.Adam, adam | {"fused": True})
        elif schedule.muon and args.optim.startswith("adamw_torch"):
            layers = (layer for name, layer in self.model.named_modules() if name.startswith("encoder."))
            matrices = [layer.weight for layer in layers if isinstance(layer, torch.nn.Linear)]
            self.optimizer_cls_and_kwargs = (Muon, adam | {"fused": True, "matrices": matrices})
        self._loss_terms: defaultdict[str, Any] = defaultdict(float)
        self._step_of_last_terms = 0
        self.remove_callback(PrinterCallback)
        if self.pop_callback(ProgressCallback):
            self.add_callback(_Progress(schedule.metric))
        self.add_callback(_Supervisor(self.train_dataset, schedule))

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(*args, **kwargs)
        kept = {weight for name, weight in self.model.named_parameters() if name.startswith(self.kept)}
        for group in list(optimizer.param_groups) if is_new and kept else []:
            weights, group["params"] = group["params"], [weight for weight in group["params"] if weight not in kept]
            slower = {"params": [w for w in weights if w in kept], "lr": group["lr"] * self.schedule.kept_learning_rate}
            optimizer.add_param_group(group | slower)
        return optimizer

    def get_decay_parameter_names(self, model: torch.nn.Module) -> list[str]:
        if self.schedule.decay_all_weights:
            return [name for name, _ in model.named_parameters()]
        return super().get_decay_parameter_names(model)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        if self.lr_scheduler is None and self.schedule.halve_every_epochs:
            period = self.schedule.halve_every_epochs * steps_per_epoch(len(self.train_dataset), self.args)
            self.lr_scheduler = torch.optim.lr_scheduler.StepLR(optimizer or self.optimizer, period, gamma=0.5)
        if self.lr_scheduler is None and self.schedule.cut_at_epochs:
            steps = [
                epoch * steps_per_epoch(len(self.train_dataset), self.args) for epoch in self.schedule.cut_at_epochs
            ]
            self.lr_scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer or self.optimizer, steps, gamma=0.2)
        return super().create_scheduler(num_training_steps, optimizer)

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        output = super().evaluation_loop(*args, **kwargs)
        score = output.metrics[f"eval_{self.schedule.metric}"]
        # Small validation splits often tie, and then the checkpoint that has trained longer should win.
        output.metrics[SELECTION_KEY] = (
            -score if self.schedule.metric in ("wer", "loss") else score
        ) + 1e-10 * self.state.global_step
        return output

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **kwargs: Any) -> Any:
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True, **kwargs)
        for name, value in outputs.get("loss_terms", {}).items():
            self._loss_terms[name] += value
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs:
            steps = self.state.global_step - max(self._step_of_last_terms, self._initial_global_step)
            logs |= {name: float(self.accelerator.reduce(total)) / steps for name, total in self._loss_terms.items()}
            self._loss_terms.clear()
            self._step_of_last_terms = self.state.global_step
        super().log(logs, *args, **kwargs)


def steps_per_epoch(examples: int, args: Any) -> int:
    batches = math.ceil(examples / (args.train_batch_size * args.world_size))
    return math.ceil(batches / args.gradient_accumulation_steps)


class _Supervisor(TrainerCallback):
    def __init__(self, examples: Any, schedule: Schedule) -> None:
        self.examples, self.schedule = examples, schedule

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.examples.set_epoch(state.global_step // steps_per_epoch(len(self.examples), args))

    def on_step_end(self, args: Any, state: Any, control: Any, optimizer: Any = None, **kwargs: Any) -> None:
        floor = self.schedule.stop_below_learning_rate
        if (
            floor
            and state.global_step > args.get_warmup_steps(state.max_steps)
            and optimizer.param_groups[0]["lr"] < floor
        ):
            control.should_training_stop = True
        if control.should_training_stop or control.should_save:  # no checkpoint goes unchecked or unscored
            control.should_log = control.should_save = True
            control.should_evaluate = args.eval_strategy != "no"

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if not all(math.isfinite(logs.get(key, 0)) for key in ("loss", "eval_loss")):
            raise SignscribeError(
                f"The loss is no longer finite at step {state.global_step}, so training has stopped. "
                "Lower the learning rate (--set learning_rate=...) and start again with --overwrite."
            )


class _Progress(ProgressCallback):
    """One bar with the loss, and a line for each validation."""

    def __init__(self, metric: str) -> None:
        super().__init__()
        self.metric = metric

    def on_prediction_step(self, *args: Any, **kwargs: Any) -> None:
        pass

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is None:
            return
        if "loss" in logs:
            self.training_bar.set_postfix(loss=f"{logs['loss']:.3f}", refresh=False)
        if "eval_loss" in logs:
            scores = ", ".join(
                f"{key} {logs[f'eval_{key}']:.2f}" for key in dict.fromkeys(["loss", "accuracy", self.metric])
            )
            self.training_bar.write(f"step {state.global_step}: validation {scores}", file=sys.stderr)
