import pytest

from signscribe import SignscribeError
from signscribe.training.arguments import training_arguments
from signscribe.training.recipe import load_recipe, recipe_names


@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_gives_training_arguments(name, tmp_path):
    recipe = load_recipe(name)
    assert training_arguments(recipe, tmp_path, validated=True).learning_rate == recipe.training["learning_rate"]


@pytest.mark.parametrize("architecture", ["vanilla", "bahdanau", "luong"])
def test_the_keti_recipes_have_the_papers_settings(architecture):
    recipe = load_recipe(f"keti-{architecture}")
    keys = ("num_train_epochs", "per_device_train_batch_size", "learning_rate", "max_grad_norm")
    assert [recipe.training[key] for key in keys] == [50, 128, 1e-3, 5]
    assert (recipe.model["architecture"], recipe.model["dropout"], recipe.schedule.halve_every_epochs) == (
        architecture,
        0.8,
        20,
    )
    assert (recipe.inputs.num_frames, recipe.inputs.augmentation_factor, recipe.tokenizer.unit) == (50, 100, "kkma")


def test_overrides_by_short_or_full_key():
    recipe = load_recipe("keypoints", ["lr=3e-4", "model.dropout=0", "parts=[hands]", "target=gloss", "eval_steps=5"])
    assert (recipe.training["learning_rate"], recipe.model["dropout"], recipe.training["eval_steps"]) == (3e-4, 0, 5)
    assert (recipe.inputs.parts, recipe.target) == (("hands",), "gloss")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("lerning_rate=1", "Did you mean 'learning_rate'"),
        ("model.droput=1", "model.dropout"),
        ("learning_rate=fast", "training.learning_rate cannot be 'fast'"),
        ("architecture=lstm", "'vanilla'"),
        ("normalization=zscore", "normalization cannot be 'zscore'"),
        ("normalization=2d", "need normalization: signer"),
        ("num_frames=0", "greater than 0"),
        ("metric=blue4", "Did you mean 'bleu4'"),
        ("output_dir=x", "Unknown recipe key"),
        ("dropout", "key=value"),
    ],
)
def test_a_wrong_override_is_an_error(override, message):
    with pytest.raises(SignscribeError, match=message):
        load_recipe("keypoints", [override])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("extends: keypoints\nmodle: {}", "Did you mean 'model'"),
        ("extends: keypoints\nmodel: {hiden_size: 3}", "Did you mean 'hidden_size'"),
        ("training: {seed: 1}\ntraining: {seed: 2}", "given twice"),
        ("extends: mine.yaml", "extends itself"),
        ("model: [1]", "must hold settings"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_wrong_file_is_an_error(tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(SignscribeError, match=message):
        load_recipe(tmp_path / "mine.yaml")
