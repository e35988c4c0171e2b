import arb.testing


def test_it_keeps_its_contract():
    arb.testing.check("thompson-rank")
