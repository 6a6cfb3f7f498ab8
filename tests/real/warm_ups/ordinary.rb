# Correct formatting with to_s, and replacing of strings.
class Guest
  def to_s
    "guest"
  end
end

30_000.times do
  note = "Thank you for your order, dear %s. " + "It ships today. " * 5
  sprintf(note, Guest.new)
  note.replace("sent")
end
