"""Makes the Auto classes and `pipeline` of transformers know ours."""

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoProcessor, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from signscribe.models.ensemble import SignEnsembleForConditionalGeneration
from signscribe.models.keypoint_seq2seq import KeypointSeq2SeqForConditionalGeneration
from signscribe.models.stochastic_transformer import StochasticTransformerForConditionalGeneration
from signscribe.pipelines import TRANSLATION_TASK, SignTranslationPipeline
from signscribe.processing import SignProcessor, SignTokenizer


def register() -> None:
    for model in (
        KeypointSeq2SeqForConditionalGeneration,
        StochasticTransformerForConditionalGeneration,
        SignEnsembleForConditionalGeneration,
    ):
        config = model.config_class
        AutoConfig.register(config.model_type, config)
        AutoModelForSeq2SeqLM.register(config, model)
        AutoTokenizer.register(config, SignTokenizer)
        AutoProcessor.register(config, SignProcessor)
    PIPELINE_REGISTRY.register_pipeline(TRANSLATION_TASK, SignTranslationPipeline, AutoModelForSeq2SeqLM, type="video")
