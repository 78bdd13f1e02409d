from pins.cases import write_pins

write_pins()
