from trimtab.components.body import MassElement


def test_many_with_a_count_of_one_leaves_the_class_defaults_unchanged():
    (lump,) = MassElement.create_many(1, mass_kg=[2.0])
    assert (lump.mass_kg, MassElement().mass_kg) == (2.0, 0.0)
