"""`Seq2SeqTrainer`, mended where it would go wrong with sign corpora."""

import tempfile
from pathlib import Path
from typing import Any

from transformers import Seq2SeqTrainer

from signscribe.metrics import Scorer
from signscribe.processing import SignDataCollator, SignExamples, SignProcessor
from signscribe.processing.examples import SimilarLengths
from signscribe.training.cards import write_card
from signscribe.training.publishing import upload_model


class SignTrainer(Seq2SeqTrainer):
    """Takes the splits of a corpus as they are, with a `SignProcessor` as `processing_class`.

    It augments the training split alone, scores against every reference when `predict_with_generate` is on, and
    scores no example twice when several processes evaluate. What it pushes to the Hub is private by default, and is
    only the model, its processor and a card.
    """

    train_dataset: Any
    eval_dataset: Any
    lr_scheduler: Any

    def __init__(self, *args: Any, protocol: str = "plain", **kwargs: Any) -> None:
        processor = kwargs.get("processing_class")
        if isinstance(processor, SignProcessor) and len(args) < 3:
            kwargs["data_collator"] = kwargs.get("data_collator") or SignDataCollator(processor)
        super().__init__(*args, **kwargs)
        self.protocol = protocol
        if isinstance(self.data_collator, SignDataCollator):  # it reads columns that the model has no argument for
            self.args.remove_unused_columns = False
        self.train_dataset = self._examples(self.train_dataset, augment=True)
        self.eval_dataset = self._examples(self.eval_dataset)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        if getattr(self.model.config, "calibration", None):  # it was fitted to weights that are about to change
            self.model.config.calibration = None
        # A model that was evaluated first counts as prepared, and each process would then train a copy of its own.
        if self.args.world_size > 1 and self.model_wrapped is self.model:
            self.model._is_accelerate_prepared = False
        return super().train(*args, **kwargs)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        super().init_hf_repo(token, (self.args.hub_private_repo if private is None else private) is not False)

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """The inherited method uploads the whole output folder, with its logs and the paths in its arguments."""
        if not self.is_world_process_zero():
            return None
        if self.hub_model_id is None:
            self.init_hf_repo(token, private)
        model = self.accelerator.unwrap_model(self.model)
        with tempfile.TemporaryDirectory() as folder:
            model.save_pretrained(folder)
            self.processing_class.save_pretrained(folder)
            used = {key: getattr(self.args, key) for key in ("learning_rate", "per_device_train_batch_size", "seed")}
            write_card(Path(folder), model, self.processing_class, settings={"training": used, "card": kwargs})
            options = {"token": token or self.args.hub_token, "revision": revision or self.args.hub_revision}
            return upload_model(Path(folder), self.hub_model_id, commit_message=commit_message or "Upload", **options)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.hub_strategy == "every_save":
            self.push_to_hub(f"Training in progress, step {self.state.global_step}")
        else:  # the other strategies push nothing yet, or ask for whole checkpoints
            super()._push_from_checkpoint(checkpoint_folder)

    def evaluate(self, eval_dataset: Any = None, *args: Any, **kwargs: Any) -> dict[str, float]:
        return super().evaluate(self._examples(eval_dataset), *args, **kwargs)

    def predict(self, test_dataset: Any, *args: Any, **kwargs: Any) -> Any:
        return super().predict(self._examples(test_dataset), *args, **kwargs)

    def evaluation_loop(
        self,
        dataloader: Any,
        description: str,
        prediction_loss_only: bool | None = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> Any:
        # Seq2SeqTrainer gathers the examples that only fill the last batch of each process as well.
        self.gather_function = self.accelerator.gather_for_metrics
        references = getattr(dataloader.dataset, "references", [])
        scoring = references and self.args.predict_with_generate and not self.compute_metrics
        loss_only = self.args.prediction_loss_only if scoring else prediction_loss_only
        output = super().evaluation_loop(dataloader, description, loss_only, ignore_keys, metric_key_prefix)
        if scoring and not loss_only:
            texts = self.processing_class.batch_decode(output.predictions, skip_special_tokens=True)
            scores = Scorer(texts, references, self.protocol, self.processing_class.target).scores()
            output.metrics.update({f"{metric_key_prefix}_{key}": value for key, value in scores.items()})
        return output

    def floating_point_ops(self, inputs: Any) -> int:
        """Trainer's estimate walks through every weight at each step, and is wrong for anything but text."""
        return 0

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        """A language model's tied weights are saved once, and Trainer would report the other names as missing."""
        missing = [
            key for key in load_result.missing_keys if key not in getattr(self.model, "all_tied_weights_keys", ())
        ]
        if missing or load_result.unexpected_keys:
            super()._issue_warnings_after_load(load_result._replace(missing_keys=missing))

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        """Trainer's own grouping by length would decode every clip to learn its length."""
        if self.args.train_sampling_strategy == "group_by_length" and isinstance(self.train_dataset, SignExamples):
            return SimilarLengths(self.train_dataset, self.args.train_batch_size)
        return super()._get_train_sampler(train_dataset)

    def _get_eval_sampler(self, eval_dataset: Any) -> None:
        """Keep the corpus's order, which grouping by length would change along with that of the predictions."""
        return None

    def _examples(self, rows: Any, augment: bool = False) -> Any:
        if isinstance(rows, dict):
            return {name: self._examples(split) for name, split in rows.items()}
        processor = self.processing_class
        is_table = isinstance(rows, list) or (hasattr(rows, "column_names") and hasattr(rows, "__len__"))
        if not is_table or not isinstance(processor, SignProcessor) or processor.inputs.main_input_name in rows[0]:
            return rows
        return SignExamples(rows, processor, augment, self.args.seed, labelled=augment or processor.target in rows[0])
