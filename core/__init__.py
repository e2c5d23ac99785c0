"""The mathematics: arrays and data frames in, arrays out."""
