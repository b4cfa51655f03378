"""Makes the Auto classes and `pipeline` of transformers know ours."""

from transformers import AutoConfig, AutoModelForCTC, AutoModelForSeq2SeqLM, AutoProcessor, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from signscribe.models.ensemble import SignEnsembleForConditionalGeneration
from signscribe.models.keypoint_seq2seq import KeypointSeq2SeqForConditionalGeneration
from signscribe.models.smkd import SMKDForCTC
from signscribe.models.stochastic_transformer import StochasticTransformerForConditionalGeneration
from signscribe.pipelines import RECOGNITION_TASK, TRANSLATION_TASK, SignRecognitionPipeline, SignTranslationPipeline
from signscribe.processing import SignProcessor, SignTokenizer


def register() -> None:
    for auto_class, model in (
        (AutoModelForSeq2SeqLM, KeypointSeq2SeqForConditionalGeneration),
        (AutoModelForSeq2SeqLM, StochasticTransformerForConditionalGeneration),
        (AutoModelForSeq2SeqLM, SignEnsembleForConditionalGeneration),
        (AutoModelForCTC, SMKDForCTC),
    ):
        config = model.config_class
        AutoConfig.register(config.model_type, config)
        auto_class.register(config, model)
        AutoTokenizer.register(config, SignTokenizer)
        AutoProcessor.register(config, SignProcessor)
    PIPELINE_REGISTRY.register_pipeline(TRANSLATION_TASK, SignTranslationPipeline, AutoModelForSeq2SeqLM, type="video")
    PIPELINE_REGISTRY.register_pipeline(RECOGNITION_TASK, SignRecognitionPipeline, AutoModelForCTC, type="video")
