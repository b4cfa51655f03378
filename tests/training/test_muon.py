from copy import deepcopy

import torch

from signscribe.training.muon import Muon, orthogonalized


def layers():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(6, 20), torch.nn.Linear(20, 6), torch.nn.Linear(6, 30))


def step(model, *optimizers):
    torch.manual_seed(1)
    for weight in model.parameters():
        weight.grad = torch.randn_like(weight)
    for optimizer in optimizers:
        optimizer.step()


def muon(model):
    return Muon(model.parameters(), [model[0].weight, model[1].weight], lr=0.01, weight_decay=0.1, fused=True)


def test_weak_and_strong_directions_come_out_about_equal_and_a_zero_matrix_stays_zero():
    matrices = torch.stack([torch.eye(3, 5) * torch.tensor([[100.0], [10], [1]]), torch.zeros(3, 5)])
    uneven, zero = orthogonalized(matrices)
    assert ((uneven.diagonal() - 1).abs() < 0.35).all() and not zero.any()


def test_it_moves_the_matrices_as_pytorchs_muon_does_and_the_rest_as_adamw():
    ours, theirs = layers(), layers()
    before = deepcopy(ours)
    matrices = [theirs[0].weight, theirs[1].weight]
    rest = [theirs[0].bias, theirs[1].bias, *theirs[2].parameters()]
    step(ours, muon(ours))
    step(
        theirs,
        torch.optim.Muon(matrices, lr=0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, lr=0.01, weight_decay=0.1),
    )
    for start, one, other in zip(before.parameters(), ours.parameters(), theirs.parameters(), strict=True):
        assert (one - other).norm() < 0.1 * (other - start).norm()  # PyTorch's rounds to bfloat16


def test_it_resumes_from_its_state():
    model = layers()
    optimizer = muon(model)
    step(model, optimizer)
    copy = deepcopy(model)
    resumed = muon(copy)
    resumed.load_state_dict(deepcopy(optimizer.state_dict()))
    step(model, optimizer)
    step(copy, resumed)
    torch.testing.assert_close(copy.state_dict(), model.state_dict(), atol=0, rtol=0)
