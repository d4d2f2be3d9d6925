"""Stories: steps that can follow each other in any order, with the model as their judge."""
