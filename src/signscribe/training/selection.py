"""What is chosen on the validation split once training has ended: the weights, and the decoding settings."""

from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from signscribe.training.checkpoints import mean_weights, whole_checkpoints
from signscribe.training.recipe_trainer import SELECTION_KEY, RecipeTrainer


def select(trainer: RecipeTrainer) -> dict[str, Any]:
    """Leave the best weights and decoding settings in the trainer's model, and say which they are."""
    schedule, model = trainer.schedule, trainer.model
    best = trainer.evaluate()
    choice: dict[str, Any] = {"weights": f"step {trainer.state.best_global_step}"}
    last = whole_checkpoints(Path(trainer.args.output_dir))[-schedule.average_checkpoints :]
    if len(last) > 1:
        single = deepcopy(model.state_dict())
        model.load_state_dict(mean_weights(last))
        averaged = trainer.evaluate()
        if averaged[SELECTION_KEY] >= best[SELECTION_KEY]:
            best, choice["weights"] = averaged, f"mean of the last {len(last)} checkpoints"
        else:
            model.load_state_dict(single)
    return choice | search_decoding(trainer, best)


def search_decoding(trainer: RecipeTrainer, best: dict[str, float]) -> dict[str, Any]:
    """Try the recipe's beam sizes and length penalties against `best`, the scores of the present settings."""
    schedule, model = trainer.schedule, trainer.model
    choice: dict[str, Any] = {}
    wider = [beams for beams in schedule.search_num_beams if beams > 1]  # greedy search has no use for a penalty
    grid = list(product(wider, schedule.search_length_penalty))
    for beams, penalty in tqdm(grid, desc="Searching decoding settings", leave=False, disable=not grid):
        scores = trainer.evaluate(num_beams=beams, length_penalty=penalty)
        choice.setdefault("search", []).append([beams, penalty, scores[f"eval_{schedule.metric}"]])
        if scores[SELECTION_KEY] > best[SELECTION_KEY]:
            best, choice["generation"] = scores, {"num_beams": beams, "length_penalty": penalty}
    model.generation_config.update(**choice.get("generation", {}))
    timing = ("runtime", "per_second", "selection_score", "epoch", "preparation_time")
    return choice | {"validation": {k.removeprefix("eval_"): v for k, v in best.items() if not k.endswith(timing)}}
