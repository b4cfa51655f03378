"""`Seq2SeqTrainer`, mended where it would go wrong with sign corpora."""

from typing import Any

from transformers import Seq2SeqTrainer

from signscribe.metrics import Scorer
from signscribe.processing import SignDataCollator, SignExamples, SignProcessor
from signscribe.processing.examples import SimilarLengths


class SignTrainer(Seq2SeqTrainer):
    """Takes the splits of a corpus as they are, with a `SignProcessor` as `processing_class`.

    It augments the training split alone, scores against every reference when `predict_with_generate` is on, and
    scores no example twice when several processes evaluate.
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
