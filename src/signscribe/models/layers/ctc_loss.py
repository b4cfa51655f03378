"""The CTC loss, for recognisers and for the encoders of translators."""

from torch import Tensor, nn

from signscribe.models.layers.ctc import BLANK


def ctc_loss(logits: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
    """The negative log likelihood of labels (batch, glosses) under logits (batch, steps, classes), summed over clips.

    A clip with too few steps for its labels adds nothing. Labels are padded with -100 or the blank.
    """
    table, counts = logits.float().log_softmax(dim=2).transpose(0, 1), (labels > BLANK).sum(dim=1)
    return nn.functional.ctc_loss(table, labels.clamp(min=BLANK), lengths, counts, reduction="sum", zero_infinity=True)
