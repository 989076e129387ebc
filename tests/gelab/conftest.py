import pytest

from cog_tool import gelab


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return gelab.generate(tmp_path_factory.mktemp("gelab") / "world", [3, 2, 1], layout="compact")


@pytest.fixture(scope="session")
def folder(world):
    return world.pictures.parent


@pytest.fixture(scope="session")
def data(world, folder):
    gelab.write_data(world, folder.parent / "datas", per_icon=1)
    return folder.parent / "datas"


@pytest.fixture
def published(shared):
    return shared / "formats" / "gelab"
