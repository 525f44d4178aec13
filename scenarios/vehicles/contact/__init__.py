"""How any vehicle touches rigid ground and its obstacles, apart from its tires or tracks."""
